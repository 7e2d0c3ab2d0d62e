<?php

namespace Shop;

use PHPUnit\Framework\Attributes\DataProvider;

final class CartTest extends \PHPUnit\Framework\TestCase
{
    public function testAddsItems(): void { $this->assertTrue(true); }

    public function testRounds(): void { $this->assertSame(3, 2); }

    public function testExpires(): void { throw new \RuntimeException('no date'); }

    public function testShips(): void { $this->markTestSkipped('needs a network'); }

    public function testRefunds(): void { $this->markTestIncomplete('not yet'); }

    public function testAssertsNothing(): void {}

    public function testWarns(): void { trigger_error('old', E_USER_DEPRECATED); trigger_error('odd', E_USER_WARNING); $this->assertTrue(true); }

    #[DataProvider('sizes')]
    public function testFits(int $size): void { $this->assertLessThan(2, $size); }

    public static function sizes(): array { return [[1], [3], 'too big' => [2]]; }
}
