local function escape(cx, cy)
  local x, y = 0.0, 0.0
  for n = 0, 199 do
    local xx, yy = x * x, y * y
    if xx + yy > 4.0 then return n end
    x, y = xx - yy + cx, 2.0 * x * y + cy
  end
  return 200
end

local total = 0
for row = 0, 299 do
  for column = 0, 299 do total = total + escape(column / 100.0 - 2.0, row / 100.0 - 1.5) end
end
print(total)
