-- Runs what batch.lua left open. An error, such as a key of another type, fails its own name alone.
for _, key in ipairs(freed) do
  if listeners and listeners[key] then pcall(offerToRLocks, key) end
  if queued then pcall(settle, key) end
end

for i = 1, #steps do
  if not answers[i] then
    local body, number = ARGV[6 + 2 * i], nil
    if voting then
      number, attempt, body = string.match(body, '^(%d+) (%d+) (.*)')
      attempt = tonumber(attempt)
    end
    local ok, answer = pcall(step[string.sub(steps, i, i)], KEYS[1 + i], ARGV[5 + 2 * i], body, tonumber(number))
    answers[i] = ok and answer or tostring(type(answer) == 'table' and answer.err or answer)
  end
end
return finish()
