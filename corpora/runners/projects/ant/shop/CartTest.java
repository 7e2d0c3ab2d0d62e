package shop;

import org.junit.Assert;
import org.junit.Ignore;
import org.junit.Test;

public class CartTest {
    @Test public void adds() { System.out.println("warming up"); }

    @Test public void rounds() { Assert.assertEquals(3, 2); }

    @Test public void expires() { throw new IllegalStateException("no <date>"); }

    @Ignore @Test public void ships() {}
}
