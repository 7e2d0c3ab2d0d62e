package shop;

import org.junit.Test;

public class StockTest {
    @Test public void adds() {}

    @Test public void counts() {}
}
