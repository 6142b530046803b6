-- Usage: mixed.lua SEED ROUNDS. Prints a checksum of six kinds of work on data made from the seed.
-- All numbers that reach it are whole and below 2^53, so Lua 5.4 and LuaJIT print the same.
local state, rounds = tonumber(arg[1] or ""), tonumber(arg[2] or "")
assert(state and rounds and state >= 0 and rounds >= 1, "usage: mixed.lua SEED ROUNDS")
state = state % 2147483646 + 1

local function random(limit)
  state = state * 48271 % 2147483647
  return state % limit + 1
end

local checksum = 0
local function record(number)
  checksum = (checksum * 65599 + number) % 4294967291
end

local function sort_records()
  local records = {}
  for i = 1, 600 do
    records[i] = { key = random(1000), serial = i }
  end
  table.sort(records, function(a, b)
    return a.key < b.key or (a.key == b.key and a.serial < b.serial)
  end)
  for i = 2, #records do
    assert(records[i - 1].key <= records[i].key, "the records are out of order")
    record(records[i].serial)
  end
end

local syllables = { "an", "ber", "co", "di", "el", "fu", "gor", "hi", "ka", "lum", "mo", "ne" }
local function count_words()
  local words, counts = {}, {}
  for i = 1, 1200 do
    words[i] = string.format("%s%s%d", syllables[random(12)], syllables[random(12)], random(4))
  end
  local text = table.concat(words, " "):gsub("(%a+)(%d)", "%2%1"):upper()
  for word in text:gmatch("%w+") do
    counts[word] = (counts[word] or 0) + 1
  end
  for _, word in ipairs(words) do
    record(counts[word:sub(-1) .. word:sub(1, -2):upper()])
  end
end

local Node = {}
Node.__index = Node

function Node.insert(node, key)
  if not node then
    return setmetatable({ key = key }, Node)
  end
  local side = key < node.key and "left" or "right"
  node[side] = Node.insert(node[side], key)
  return node
end

function Node:weigh(depth)
  local left = self.left and self.left:weigh(depth + 1) or 0
  return left + self.key * depth + (self.right and self.right:weigh(depth + 1) or 0)
end

local function grow_tree()
  local root
  for _ = 1, 1000 do
    root = Node.insert(root, random(100000))
  end
  record(root:weigh(1))
end

local function spread_heat()
  local rod = {}
  for i = 1, 400 do
    rod[i] = random(1000) / 8
  end
  for _ = 1, 80 do
    for i = 2, #rod - 1 do
      rod[i] = rod[i - 1] * 0.25 + rod[i] * 0.5 + rod[i + 1] * 0.25
    end
  end
  record(math.floor(rod[200] * 1024))
end

local function compose_closures()
  local chain = function(x) return x end
  for _ = 1, 30 do
    local inner, factor = chain, random(97)
    chain = function(x) return (inner(x) * factor + 1) % 65521 end
  end
  for i = 1, 400 do
    record(chain(i))
  end
end

local function resume_coroutines()
  local next_number = coroutine.wrap(function()
    for _ = 1, 2000 do
      coroutine.yield(random(256))
    end
  end)
  for number in next_number do
    record(number)
  end
end

for _ = 1, rounds do
  sort_records()
  count_words()
  grow_tree()
  spread_heat()
  compose_closures()
  resume_coroutines()
end
print(string.format("checksum: %.0f", checksum))
