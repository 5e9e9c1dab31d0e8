-- The queue of a name that is in use. A step is a function of (key, id, body, number), under its letter in `step`.
look()
local step, renewed = {}, now + lease

local function outlive(key, expiry)
  if call('PTTL', key) < expiry - now then
    call('PEXPIREAT', key, digits(expiry))
    return true
  end
end

local function hold(key, id, token, expiry, mode, body)
  if mode == EXCLUSIVE then
    call('HSET', key, id, digits(token) .. ' 0 ' .. body)
    call('PEXPIREAT', key, digits(expiry))
  else
    call('HSET', key, id, digits(token) .. ' ' .. digits(expiry) .. ' ' .. body)
    outlive(key, expiry)
  end
end

-- Stores a waiter. With no place, it keeps the one that it has.
local function wait(key, id, expiry, body, place)
  call('HSET', waitersOf(key), id, '0 ' .. digits(expiry) .. ' ' .. body)
  if place then call('ZADD', queueOf(key), digits(place), id) end
  if outlive(waitersOf(key), expiry) then call('PEXPIREAT', queueOf(key), digits(expiry)) end
end

local function leave(key, id)
  call('ZREM', queueOf(key), id)
  call('HDEL', waitersOf(key), id)
end

-- A claim's id starts with its client's. A token of 0 only asks it to look again.
local function tell(id, token)
  try('PUBLISH', 'holdfast:inbox:' .. string.match(id, '^[^.]*'), id .. ' ' .. digits(token) .. ' ' .. replid)
end

-- Returns the mode and token of a live holder, and drops the dead ones that it meets: all of them, with `sweep`.
local function holder(key, sweep)
  while true do
    local found = sweep and call('HGETALL', key) or call('HRANDFIELD', key, '1', 'WITHVALUES')
    local held, highest = nil, 0
    for i = 1, #found, 2 do
      local token, expiry, mode = parse(found[i + 1])
      if not token then return RLOCK end
      if expiry > 0 and expiry <= now then
        call('HDEL', key, found[i])
      else
        held, highest = mode, math.max(highest, token)
      end
    end
    if held or #found == 0 then return held, highest end
  end
end

-- Why a claim of this mode cannot join the holders; nothing if it can.
local function obstacle(key, mode, sweep)
  local held, token = holder(key)
  if not held or (held == mode and mode == SHARED) then return nil end
  if held == mode and mode > 0 then
    if call('HLEN', key) < mode then return nil end
    if sweep and holder(key, true) and call('HLEN', key) < mode then return nil end
  end
  return held == RLOCK and BEHIND_RLOCK or token == 0 and BEHIND_VOTE or WAITING
end

-- One server's grant is only a vote in RedLock, and has no token until a majority agrees.
local function grant(key, id, expiry, mode, body)
  local token = nextToken()
  hold(key, id, voting and 0 or token, expiry, mode, body)
  return token
end

-- Grants to the head of the queue for as long as it can. Returns why a newcomer must wait; nothing if nobody does.
local function settle(key, caller, sweep)
  while true do
    local id = call('ZRANGE', queueOf(key), '0', '0')[1]
    if not id then return nil end
    local _, expiry, mode, body = parse(call('HGET', waitersOf(key), id))
    local live = expiry and expiry > now
    if live then
      local why = id == RLOCK_TURN and RLOCKS_TURN or paused() or obstacle(key, mode, sweep)
      if why then return why end
      local token = grant(key, id, expiry, mode, body)
      if id ~= caller then tell(id, token) end
    end
    leave(key, id)
    if live and mode == EXCLUSIVE then return voting and BEHIND_VOTE or WAITING end
  end
end

-- An old primary may still be running, and it grants to a rival once a claim runs out there. Its clients accept that
-- for up to 0.3 of a lease after this server took over, so a claim that was to run out by then cannot go on here.
local overlap = since + 0.3 * grace
if now >= overlap or voting or (find(traits, 'single', 1, true) and not predecessor()) then overlap = 0 end

-- Extends a claim that is there, with a new body if one is given.
local function extend(key, id, newBody)
  local token, expiry, mode, body = parse(call('HGET', key, id))
  if token then
    if expiry == 0 and now < overlap then expiry = now + call('PTTL', key) end
    if expiry > 0 and (expiry <= now or expiry < overlap) then return GONE end
    if newBody and (mode ~= SHARED or byte(newBody) ~= 48) then -- A late update must not undo a downgrade.
      hold(key, id, token, renewed, tonumber(string.match(newBody, '^%S+')), newBody)
    elseif mode == EXCLUSIVE then
      call('PEXPIRE', key, lease)
    else
      hold(key, id, token, renewed, mode, body)
    end
    return token > 0 and token or BEHIND_VOTE, true
  end
  token, expiry, mode, body = parse(call('HGET', waitersOf(key), id))
  if not expiry or expiry <= now or expiry < overlap then return GONE end
  wait(key, id, renewed, newBody or body)
  return WAITING
end

-- The count of permits that the name's other claims use. A claim with another count is never stored.
local function permitsInUse(key)
  local held = holder(key)
  if held and held > 0 then return held end
  for i = 1, call('ZCARD', queueOf(key)) do
    local _, expiry, mode = parse(call('HGET', waitersOf(key), call('ZRANGE', queueOf(key), -i, -i)[1]))
    if mode and mode > 0 and expiry > now then return mode end
  end
end

function step.C(key, id)
  if voting and paused() then return paused() end
  local why = settle(key, id, true)
  local answer, holds = extend(key, id)
  if holds then return voting and nextToken() or answer end
  if answer ~= WAITING then return answer end
  if not why then leave(key, id) end -- It waits though the queue is empty: that key was evicted.
  return why or GONE
end

local function claim(key, id, body, place, waits)
  if paused() then return paused() end
  if waits and not voting and isShutOut(key, id, body) and call('HEXISTS', waitersOf(key), id) == 0 then
    wait(key, id, renewed, body, nextToken())
    return WAITING
  end
  local mode, known = tonumber(string.match(body, '^%S+')), call('EXISTS', key, waitersOf(key)) > 0
  if not known then return grant(key, id, renewed, mode, body) end
  if call('HEXISTS', key, id) + call('HEXISTS', waitersOf(key), id) > 0 then return step.C(key, id) end
  local theirs = mode > 0 and permitsInUse(key)
  if theirs and theirs ~= mode then return MISMATCH - theirs end
  local why = settle(key, id, not waits) or obstacle(key, mode, not waits)
  if not why then return grant(key, id, renewed, mode, body) end
  if not waits then return GONE end
  wait(key, id, renewed, body, place or nextToken())
  return why
end

function step.E(key, id, body, place)
  return claim(key, id, body, place, true)
end

function step.T(key, id, body)
  return claim(key, id, body, nil, false)
end

function step.N(key, id)
  return (extend(key, id))
end

function step.U(key, id, body)
  local answer = extend(key, id, body)
  if byte(body) ~= 48 then settle(key) end
  return answer
end

function step.R(key, id)
  try('HDEL', key, id) -- An earlier step of this batch may have granted it.
  leave(key, id)
  settle(key)
  return GONE
end

-- Wakes the RLocks that await a name. They have no place in the queue, so they get a moment ahead of it.
local function offerToRLocks(key)
  if call('EXISTS', key) == 1 then return end
  local heard = tonumber(try('PUBLISH', channelOf(key), '0')) or 0
  if cluster then heard = heard + (tonumber(try('SPUBLISH', channelOf(key), '0')) or 0) end
  if heard > 0 then
    local first = call('ZRANGE', queueOf(key), '0', '0')[1]
    wait(key, RLOCK_TURN, now + 25, '0 ', 0)
    if first then tell(first, 0) end
  end
end
