-- One RedLock server's copy of a record: the hash KEYS[2], with a version and a value that follows '=' or is '' once
-- deleted. KEYS[3] is its guard, which a writer takes on a majority. ARGV[3] is the action, and ARGV[4] the writer.
-- Returns {whether it was done, version, value, ms left, the time in µs}.
look()
local key, guard, action, writer = KEYS[2], KEYS[3], ARGV[3], ARGV[4]
local done = true
if action == 'guard' then
  done = call('SET', guard, writer, 'NX', 'PX', '1000')
elseif action == 'unguard' or action == 'write' then
  done = call('GET', guard) == writer and call('DEL', guard)
end

local copy = call('HMGET', key, 'version', 'value')
local version = tonumber(copy[1] or 0)
-- To overrule is to replace the copy of another store, if it still has the version that is given in the writer's place.
local overruled = action == 'overrule' and copy[1] == writer
if overruled then save('since', digits(now)) end -- This server knows nothing of our locks, so it must not vote yet.
if overruled or done and (action == 'write' or action == 'repair') and tonumber(ARGV[5]) > version then
  call('HSET', key, 'version', ARGV[5], 'value', ARGV[6])
  if ARGV[7] == '0' then call('PERSIST', key) else call('PEXPIRE', key, ARGV[7]) end
end
return {done and 1 or 0, version, copy[2] or '', call('PTTL', key), micros}
