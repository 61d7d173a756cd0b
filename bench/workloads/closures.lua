local function compose(f, g) return function(x) return g(f(x)) end end
local function affine(k) return function(x) return (x * 3 + k) % 1000003 end end
local function chain(n, seed)
  if n == 0 then return affine(seed) end
  return compose(chain(n - 1, seed), affine(n))
end

local x = 1
for i = 0, 39999 do x = chain(20, i)(x) end
print(x)
