local function slope(x, y, z)
  return 10.0 * (y - x), x * (28.0 - z) - y, x * y - 2.5 * z
end

local x, y, z = 1.0, 1.0, 1.0
for _ = 1, 3000000 do
  local dx, dy, dz = slope(x, y, z)
  x, y, z = x + 0.000002 * dx, y + 0.000002 * dy, z + 0.000002 * dz
end
print(x, y, z)
