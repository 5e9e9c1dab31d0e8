-- Starts every script: the clock, the token counter, and since when this server has been the primary.
-- KEYS[1] is the state hash. ARGV[1] is the restart grace in ms. ARGV[2] is what probe.lua last said of this node.
local call, try = redis.call, redis.pcall
local state, grace = KEYS[1], tonumber(ARGV[1])
local micros, now, since, counter, replid

-- Lua's own conversion keeps only 14 digits.
local function digits(number)
  return string.format('%.0f', number)
end

local function info(section)
  local text = try('INFO', section)
  if type(text) == 'string' then return text end
  if grace > 0 then error({err = 'NOPERM this user may not run INFO, so a restart would go unnoticed'}) end
  return ''
end

-- Changes whenever the data here may have stopped being all that was confirmed.
local function incarnation()
  local flushes = 0
  for calls in string.gmatch(info('commandstats'), 'cmdstat_flush%a+:calls=(%d+)') do flushes = flushes + calls end
  return replid .. ' ' .. flushes .. ' ', flushes
end

-- The state is missing, or another incarnation wrote it. Finds a time that is not before this one began, and saves it.
local function takeOver(saved, replication)
  local server = info('server')
  local run = string.match(server, 'run_id:(%x+)') or ''
  local former = string.match(replication, 'master_replid2:(0*[1-9a-f]%x*)')
  local mine, flushes = incarnation()
  if saved[3] and saved[5] == run and not former then
    since = tonumber(saved[3]) -- A backlog was made or freed, which changes the id and loses nothing.
  elseif saved[1] and saved[4] ~= former and tonumber(saved[1]) > micros - 6000 * grace then
    since = now -- In use until lately, somewhere else: a slot that moved here.
  elseif string.sub(ARGV[2], 1, #mine) == mine then
    since = tonumber(string.sub(ARGV[2], #mine + 1))
  elseif former or flushes > 0 then
    since = now
  else
    local uptime = string.match(server, 'uptime_in_seconds:(%d+)') or 0
    since = math.min(now, (math.floor(now / 1000) - uptime + 1) * 1000)
  end
  call('HSET', state, 'since', digits(since), 'replid', replid, 'run', run)
end

-- Sets the variables above. It fails on a replica.
local function look()
  if now then return end
  local time = call('TIME')
  local saved = call('HMGET', state, 'token', 'clock', 'since', 'replid', 'run')
  local replication = info('replication')
  micros = time[1] * 1000000 + time[2]
  now = math.floor(micros / 1000)
  if string.find(replication, 'role:slave', 1, true) then error({err = 'READONLY this server is a replica'}) end
  local _, label = string.find(replication, 'master_replid:', 1, true)
  replid = label and string.sub(replication, label + 1, label + 40) or '-'
  if saved[4] == replid then
    since = tonumber(saved[3])
    if since > now then -- The clock went back, which must not lengthen the grace.
      since = now
      call('HSET', state, 'since', digits(since))
    end
  else
    takeOver(saved, replication)
  end
  -- A counter that is ahead of the clock runs at half its speed. So the clock catches up, and meanwhile a lease that
  -- runs out still leaves behind the tokens that its holder could have passed on.
  counter = math.max(micros, (saved[1] or 0) + math.floor(math.max(0, micros - (saved[2] or micros)) / 2))
end

local function inGrace()
  return now < since + grace
end
