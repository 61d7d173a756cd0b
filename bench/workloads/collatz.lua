-- Lua 5.4 divides ints with `//`, which LuaJIT cannot parse, so each gets its own fastest form.
local steps = load(([[
  local n, count = ..., 0
  while n ~= 1 do
    if n %% 2 == 0 then n = n %s 2 else n = 3 * n + 1 end
    count = count + 1
  end
  return count
]]):format(jit and "/" or "//"))

local total = 0
for i = 1, 100000 do total = total + steps(i) end
print(total)
