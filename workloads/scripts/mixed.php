<?php
// Usage: mixed.php SEED ROUNDS. Prints a checksum of six kinds of work on data made from the seed.
// It needs no extension that can be left out of PHP.

function random(int $limit): int {
    global $state;
    $state = $state * 48271 % 2147483647;
    return $state % $limit;
}

function sort_records(): int {
    $records = [];
    for ($i = 0; $i < 600; ++$i) {
        $records[] = ['key' => random(1000), 'serial' => $i];
    }
    usort($records, fn($a, $b) => $a['key'] <=> $b['key'] ?: $a['serial'] <=> $b['serial']);
    return crc32(implode(',', array_column($records, 'serial')));
}

function count_words(): int {
    $syllables = explode(' ', 'an ber co di el fu gor hi ka lum mo ne');
    $text = '';
    for ($i = 0; $i < 1200; ++$i) {
        $text .= sprintf('%s%s-%d ', $syllables[random(12)], $syllables[random(12)], random(4));
    }
    $counts = [];
    foreach (explode(' ', strtoupper(str_replace('-', '', $text))) as $word) {
        $counts[$word] = ($counts[$word] ?? 0) + 1;
    }
    ksort($counts);
    return crc32(serialize($counts));
}

final class Node {
    private array $children = [null, null];

    public function __construct(private int $key) {}

    public function insert(int $key): void {
        $side = (int)($key >= $this->key);
        if ($this->children[$side]) {
            $this->children[$side]->insert($key);
        } else {
            $this->children[$side] = new Node($key);
        }
    }

    public function weigh(int $depth): int {
        [$left, $right] = $this->children;
        return $left?->weigh($depth + 1) + $this->key * $depth + $right?->weigh($depth + 1);
    }
}

function grow_tree(): int {
    $root = new Node(50000);
    for ($i = 0; $i < 1000; ++$i) {
        $root->insert(random(100000));
    }
    return $root->weigh(1);
}

function spread_heat(): int {
    $rod = array_map(fn() => random(1000) / 8.0, range(1, 400));
    for ($step = 0; $step < 60; ++$step) {
        for ($i = 1; $i < 399; ++$i) {
            $rod[$i] = $rod[$i - 1] * 0.25 + $rod[$i] * 0.5 + $rod[$i + 1] * 0.25;
        }
    }
    return (int)($rod[200] * 1024);
}

function write_and_read_json(): int {
    $orders = [];
    for ($i = 0; $i < 400; ++$i) {
        $orders[] = ['id' => random(100000), 'name' => "item \"$i\"", 'sizes' => [random(9), $i]];
    }
    $text = json_encode($orders);
    if (json_decode($text, true) !== $orders) {
        throw new RuntimeException('the JSON came back changed');
    }
    return crc32($text);
}

function resume_generators(): int {
    $numbers = function () {
        for ($i = 0; $i < 3000; ++$i) {
            yield random(256);
        }
    };
    $total = 0;
    foreach ($numbers() as $i => $number) {
        $total += $i * $number;
    }
    return $total;
}

$state = (int)$argv[1] % 2147483646 + 1;
$checksum = 0;
for ($round = 0; $round < (int)$argv[2]; ++$round) {
    foreach ([sort_records(), count_words(), grow_tree(), spread_heat(), write_and_read_json(),
              resume_generators()] as $result) {
        $checksum = ($checksum * 65599 + $result) % 4294967291;
    }
}
echo "checksum: $checksum\n";
