-- Starts every script: the clock, the token counter, and since when this server has been the primary.
-- KEYS[1] is the state hash. ARGV[1] is '<restart grace> <wait after an eviction> <database>', with times in ms and a
-- wait of 0 if the client accepts evictions. In a Cluster, ARGV[2] is
-- '<first> <epoch> <probed>': the client has seen this node serve this slot from its config epoch <first> to <epoch>,
-- and <probed> is what probe.lua last said of the node. Elsewhere it is empty, or for how many ms after a promotion
-- the old primary may still be vouched for.
local call, try = redis.call, redis.pcall
local state, grace, evictionWait, database = KEYS[1], string.match(ARGV[1], '^(%d+) (%d+) (%d+)$')
grace, evictionWait = tonumber(grace), tonumber(evictionWait)
local IN_GRACE, AFTER_EVICTION = -4, -6
local micros, now, since, counter, replid, replication, reserving
local evictions, evictedAt = '0', 0

-- Lua's own conversion keeps only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

-- At maxmemory, Redis refuses a script's HSET only if it is its first write. This write changes nothing, so that what
-- is already stored can go on. It fails on a replica.
local function useReserve()
  reserving = reserving or call('HDEL', state, '-')
end

local function save(...)
  useReserve()
  call('HSET', state, ...)
end

-- Errors are raised as strings: before Redis 7.0, a table's text is lost.
local function info(section)
  local text = try('INFO', section)
  if type(text) == 'string' then return text end
  if grace > 0 then error('INFO fails in scripts (' .. text.err .. '), so a restart would go unnoticed', 0) end
  return ''
end

local function observe()
  local time = call('TIME')
  replication = info('replication')
  micros = time[1] * 1000000 + time[2]
  now = math.floor(micros / 1000)
  if string.find(replication, 'role:slave', 1, true) then error('READONLY this server is a replica', 0) end
  local _, label = string.find(replication, 'master_replid:', 1, true)
  if not label and grace > 0 then error('INFO has no master_replid, so a restart would go unnoticed', 0) end
  replid = label and string.sub(replication, label + 1, label + 40) or '-'
  if evictionWait > 0 then
    local stats = info('stats')
    local _, colon = string.find(stats, 'evicted_keys:', 1, true)
    evictions = colon and string.match(stats, '^%d+', colon + 1) or '0'
  end
end

-- The replication id of the primary that this one replaced, if it did.
local function predecessor()
  return string.match(replication, 'master_replid2:(0*[1-9a-f]%x*)')
end

-- How often this server has run the commands that match a pattern.
local function timesRun(pattern)
  local count = 0
  for calls in string.gmatch(info('commandstats'), 'cmdstat_' .. pattern .. ':calls=(%d+)') do count = count + calls end
  return count
end

-- Two marks of a Cluster node. The first covers its slots and its config epoch, so it changes even if a slot leaves and
-- comes back: that takes an epoch above the other node's. The second also changes whenever its data may have stopped
-- being all that was confirmed.
local function marks()
  local nodes = call('CLUSTER', 'NODES')
  local at = string.find(nodes, ' myself,', 1, true)
  local epoch, ranges = string.match(nodes, '^ %S+ %S+ %d+ %d+ (%d+) %a+([%d %-]*%d)', at)
  local slots = redis.sha1hex(epoch .. ranges)
  return slots, replid .. ' ' .. timesRun('flush%a+') .. ' ' .. evictions .. ' ' .. slots .. ' '
end

-- Since when this node has served all of its slots without a break, if the client's word on that is still true.
local function probed(mark)
  local word = string.match(ARGV[2], '^%d+ %d+ (.*)')
  if string.sub(word, 1, #mark) == mark then return math.min(now, tonumber(string.sub(word, #mark + 1))) end
end

-- The time that the client vouches for on a Cluster node, or else now.
local function probedOrNow(inCluster)
  return inCluster and probed(select(2, marks())) or now
end

-- The state is missing, or belongs to another incarnation or database, or its slot may have been away. The server's
-- uptime says nothing here: until a moment ago, its address may have led to another server.
local function takeOver(savedSince, savedRun, inCluster, moved)
  local run = string.match(info('server'), 'run_id:(%x+)') or ''
  if savedSince and run ~= '' and savedRun == run and not predecessor() and not moved then
    since = tonumber(savedSince) -- A backlog was made or freed, which changes the id and loses nothing.
  else
    since = probedOrNow(inCluster)
  end
  save('since', digits(since), 'replid', replid, 'run', run)
end

-- SWAPDB can take this database away and bring it back with its state. Its stand-in can have granted only after a grace,
-- for which this one was then unused.
local function noticeSwaps(used, savedSwaps)
  if math.abs(now - used) < grace / 10 then return end
  local swaps = timesRun('swapdb')
  if savedSwaps and savedSwaps ~= swaps and now - used >= grace then since = now end
  save('since', digits(since), 'used', digits(now), 'swaps', swaps)
end

-- The server has evicted keys, and any of them may have been a lock. The wait starts once it can evict no more.
local function noticeEvictions(inCluster)
  if evictions == '0' then
    save('evictions', 0) -- The count was another server's, or was reset.
  elseif string.find(info('memory'), 'maxmemory_policy:noeviction', 1, true) then
    evictedAt = probedOrNow(inCluster)
    save('evictions', evictions, 'evicted', digits(evictedAt))
  else
    evictedAt = now
  end
end

-- Sets the variables above. It fails on a replica.
local function look()
  if now then return end
  observe()
  local token, clock, savedSince, savedReplid, run, savedEpoch, savedDatabase, used, swaps, savedEvictions, evicted =
    unpack(call('HMGET', state,
      'token', 'clock', 'since', 'replid', 'run', 'epoch', 'database', 'used', 'swaps', 'evictions', 'evicted'))
  local first, epoch = string.match(ARGV[2], '^(%d+) (%d+)')
  local confirmed = tonumber(savedEpoch) or 0
  local moved = first and confirmed < tonumber(first) or savedDatabase and savedDatabase ~= database
  local ours = savedReplid == replid and not moved
  if ours then
    since = tonumber(savedSince)
    if since > now then -- The clock went back, which must not lengthen the grace.
      since = now
      save('since', digits(since))
    end
  else
    takeOver(savedSince, run, epoch, moved)
  end
  if epoch then
    if not ours or confirmed < tonumber(epoch) then save('epoch', epoch) end
  else
    if savedDatabase ~= database then save('database', database) end
    if grace > 0 then noticeSwaps(tonumber(used) or 0, tonumber(swaps)) end
  end
  if evictionWait > 0 then
    evictedAt = math.min(now, tonumber(evicted) or 0)
    if evictedAt == now and evicted ~= digits(now) then save('evicted', digits(now)) end -- The clock went back.
    if evictions ~= (savedEvictions or '0') then noticeEvictions(epoch) end
  end
  local late = tonumber(ARGV[2])
  if late and now < since + late + grace and predecessor() then since = since + late end
  -- A counter that is ahead of the clock runs at half its speed. So the clock catches up, and meanwhile a lease that
  -- runs out still leaves behind the tokens that its holder could have passed on.
  counter = math.max(micros, (token or 0) + math.floor(math.max(0, micros - (clock or micros)) / 2))
end

-- Why this server may grant nothing now, as the answer to a step; false if it may.
local function paused()
  return now < evictedAt + evictionWait and AFTER_EVICTION or now < since + grace and IN_GRACE
end

