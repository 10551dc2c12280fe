-- Calls, arithmetic, tables, garbage and strings, for some milliseconds each.

local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end
assert(fibonacci(25) == 75025)

local is_composite, primes = {}, 0
for n = 2, 100000 do
  if not is_composite[n] then
    primes = primes + 1
    for multiple = n * n, 100000, n do is_composite[multiple] = true end
  end
end
assert(primes == 9592)

local sum = 0.0
for n = 1, 500000 do sum = sum + 1 / (n * n) end
assert(math.abs(sum - math.pi ^ 2 / 6) < 1e-5)

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
assert(size(tree(14)) == 32767)

local words = {}
for n = 1, 5000 do words[n] = string.format("w%d", n * 7919 % 5003) end
table.sort(words)
assert(select(2, table.concat(words, " "):gsub("%w+", "")) == 5000)
