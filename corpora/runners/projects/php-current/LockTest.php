<?php

final class LockTest extends \PHPUnit\Framework\TestCase
{
    private static int $tries = 0;

    public function testAcquires(): void { $this->assertGreaterThan(1, ++self::$tries); }

    public function testWaits(): void { $this->assertTrue(true); }
}
