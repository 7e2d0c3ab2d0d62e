<?php

final class StockTest extends \PHPUnit\Framework\TestCase
{
    public static function setUpBeforeClass(): void { throw new \LogicException('no shelf'); }

    public function testCounts(): void { $this->assertTrue(true); }

    public function testOrders(): void { $this->assertTrue(true); }
}
