-- Starts every script: the clock, the token counter, and since when this server has been the primary.
-- KEYS[1] is the state hash, and ARGV[1] the restart grace in ms. In a Cluster, ARGV[2] is
-- '<first> <epoch> <probed>': the client has seen this node serve this slot from its config epoch <first> to <epoch>,
-- and <probed> is what probe.lua last said of the node. Elsewhere it is empty, or for how many ms after a promotion
-- the old primary may still be vouched for.
local call, try = redis.call, redis.pcall
local state, grace = KEYS[1], tonumber(ARGV[1])
local micros, now, since, counter, replid, replication, reserving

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
end

-- The replication id of the primary that this one replaced, if it did.
local function predecessor()
  return string.match(replication, 'master_replid2:(0*[1-9a-f]%x*)')
end

local function flushes()
  local count = 0
  for calls in string.gmatch(info('commandstats'), 'cmdstat_flush%a+:calls=(%d+)') do count = count + calls end
  return count
end

-- A time since which this server has forgotten nothing that it confirmed, from what it says of itself.
local function began()
  if predecessor() or flushes() > 0 then return now end
  local uptime = string.match(info('server'), 'uptime_in_seconds:(%d+)') or 0
  return math.min(now, (math.floor(now / 1000) - uptime + 1) * 1000)
end

-- Two marks of a Cluster node. The first covers its slots and its config epoch, so it changes even if a slot leaves and
-- comes back: that takes an epoch above the other node's. The second also changes whenever its data may have stopped
-- being all that was confirmed.
local function marks()
  local nodes = call('CLUSTER', 'NODES')
  local at = string.find(nodes, ' myself,', 1, true)
  local epoch, ranges = string.match(nodes, '^ %S+ %S+ %d+ %d+ (%d+) %a+([%d %-]*%d)', at)
  local slots = redis.sha1hex(epoch .. ranges)
  return slots, replid .. ' ' .. flushes() .. ' ' .. slots .. ' '
end

-- Since when this node has served all of its slots without a break, if the client's word on that is still true.
local function probed(mark)
  local word = string.match(ARGV[2], '^%d+ %d+ (.*)')
  if string.sub(word, 1, #mark) == mark then return math.min(now, tonumber(string.sub(word, #mark + 1))) end
end

-- The state is missing, or another incarnation wrote it, or its slot may have been away. Finds a time that is not
-- before this server took over, and saves it.
local function takeOver(saved, epoch, away)
  local run, former = string.match(info('server'), 'run_id:(%x+)') or '', predecessor()
  if saved[3] and run ~= '' and saved[5] == run and not former and not away then
    since = tonumber(saved[3]) -- A backlog was made or freed, which changes the id and loses nothing.
  elseif epoch then
    -- A slot can arrive with no trace of its holders, so the node's own age says nothing unless its slots are the same.
    local slots, mark = marks()
    local known = call('HMGET', state, 'slots', 'settled')
    since = probed(mark) or known[1] == slots and math.min(now, math.max(began(), known[2])) or now
  elseif saved[1] and saved[4] ~= former and tonumber(saved[1]) > micros - 6000 * grace then
    since = now -- In use until lately, perhaps somewhere else.
  else
    since = began()
  end
  save('since', digits(since), 'replid', replid, 'run', run)
end

-- Sets the variables above. It fails on a replica.
local function look()
  if now then return end
  observe()
  local saved = call('HMGET', state, 'token', 'clock', 'since', 'replid', 'run', 'epoch')
  local first, epoch = string.match(ARGV[2], '^(%d+) (%d+)')
  local confirmed = tonumber(saved[6]) or 0
  local away = first and confirmed < tonumber(first)
  local ours = saved[4] == replid and not away
  if ours then
    since = tonumber(saved[3])
    if since > now then -- The clock went back, which must not lengthen the grace.
      since = now
      save('since', digits(since))
    end
  else
    takeOver(saved, epoch, away)
  end
  if epoch and (not ours or confirmed < tonumber(epoch)) then save('epoch', epoch) end
  local late = tonumber(ARGV[2])
  if late and now < since + late + grace and predecessor() then since = since + late end
  -- A counter that is ahead of the clock runs at half its speed. So the clock catches up, and meanwhile a lease that
  -- runs out still leaves behind the tokens that its holder could have passed on.
  counter = math.max(micros, (saved[1] or 0) + math.floor(math.max(0, micros - (saved[2] or micros)) / 2))
end

local function inGrace()
  return now < since + grace
end

