-- Lists the live claims on KEYS[2], each as {id, '<mode> <details>', token, ms left, place}. A waiter's token is -1.
look()
local key, claims = KEYS[2], {}
local holders = try('HGETALL', key)
for i = 1, #holders, 2 do
  local token, expiry, _, body = parse(holders[i + 1])
  if token and expiry > 0 and expiry <= now then
    call('HDEL', key, holders[i])
  elseif token then
    claims[#claims + 1] = {holders[i], body, token, expiry > 0 and expiry - now or call('PTTL', key), token}
  elseif #holders == 2 and string.find(holders[i], ':%d+$') and string.find(holders[i + 1], '^%d+$') then
    claims[1] = {holders[i], '0 ', 0, call('PTTL', key), 0}
  end
end
local queue = call('ZRANGE', queueOf(key), 0, -1, 'WITHSCORES')
for i = 1, #queue, 2 do
  local _, expiry, _, body = parse(call('HGET', waitersOf(key), queue[i]))
  if expiry and expiry > now and queue[i] ~= RLOCK_TURN then
    claims[#claims + 1] = {queue[i], body, -1, expiry - now, tonumber(queue[i + 1])}
  end
end
return claims
