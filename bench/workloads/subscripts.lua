local n, a, c = 200, {}, {}
for i = 1, n do
  a[i] = {}
  for j = 1, n do a[i][j] = (i - 1 + 2 * (j - 1)) % 7 - 2.5 end
end
for i = 1, n do
  local row, out = a[i], {}
  for j = 1, n do
    local s = 0.0
    for k = 1, n do s = s + row[k] * a[k][j] end
    out[j] = s
  end
  c[i] = out
end
local trace = 0.0
for i = 1, n do trace = trace + c[i][i] end
print(trace)
