-- For wrk: posts a small program, and checks each answer. The last line that it prints has the
-- wrong answers, the microseconds between answers, and the median latency.
wrk.method = "POST"
wrk.body = "grad (fn x -> x * x * x) 2.0"

local threads = {}
wrong = 0

function setup(thread)
  table.insert(threads, thread)
end

function response(status, _, body)
  if status ~= 200 or not body:find('"value": ?12%.0') then wrong = wrong + 1 end
end

function done(summary, latency)
  local failed = summary.errors.connect + summary.errors.read + summary.errors.timeout
  for _, thread in ipairs(threads) do failed = failed + thread:get("wrong") end
  print(failed, summary.duration / summary.requests, latency:percentile(50))
end
