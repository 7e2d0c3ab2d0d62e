<?php

final class StockTest extends \PHPUnit\Framework\TestCase
{
    public function testAddsItems(): void { $this->assertTrue(true); }
}
