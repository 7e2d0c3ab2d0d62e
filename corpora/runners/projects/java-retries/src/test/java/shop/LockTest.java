package shop;

import org.junit.Assert;
import org.junit.Ignore;
import org.junit.Test;

public class LockTest {
    private static int tries;

    @Test public void acquires() { Assert.assertEquals("still held", 2, ++tries); }

    @Test public void releases() { throw new IllegalStateException("no owner"); }

    @Test public void waits() {}

    @Ignore @Test public void ships() {}
}
