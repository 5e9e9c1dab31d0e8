-- Applies a batch of steps. This part serves releases that nobody awaits, claims on free names and tries on taken ones,
-- in one or two calls a name; contended.lua follows it and serves the rest.
-- ARGV[3] is the lease in ms, ARGV[4] the deployment's traits, ARGV[5] a token that the counter must reach, and ARGV[6]
-- a letter for each step. Step i has its lock in KEYS[1 + i], its id in ARGV[5 + 2i] and its body in ARGV[6 + 2i].
-- The answer to a step is a token, one of the codes below or of paused(), or the text of an error.
local GONE, WAITING, BEHIND_RLOCK, RLOCKS_TURN, BEHIND_VOTE, MISMATCH = 0, -1, -2, -3, -5, -10
local RELEASE, ENQUEUE, TRY = 82, 69, 84
local KEYS, ARGV, byte, find = KEYS, ARGV, string.byte, string.find
local lease, traits, floor, steps = ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6]
local voting, cluster = traits == 'vote', find(traits, 'cluster', 1, true)
local answers, open, counted = {}, #steps, false

local function channelOf(key)
  return find(key, '{', 1, true) and 'redisson_lock__channel:' .. key or 'redisson_lock__channel:{' .. key .. '}'
end

local function nextToken()
  counter, counted = math.max(counter, floor) + 1, true
  return counter
end

local function finish()
  if not counted and floor > 0 and floor > tonumber(call('HGET', state, 'token') or 0) then
    look()
    useReserve()
    nextToken()
  end
  if counted then call('HSET', state, 'token', digits(counter), 'clock', digits(micros)) end
  return answers
end

local freed, queues, channels, wanted, rivals = {}, {}, {}, {}, {}
for i = 1, #steps do
  local step, key = byte(steps, i), KEYS[1 + i]
  if step == RELEASE then
    if try('HDEL', key, ARGV[5 + 2 * i]) == 1 then
      local n = #freed + 1
      freed[n], queues[n], channels[n], answers[i], open = key, waitersOf(key), channelOf(key), GONE, open - 1
    end
  elseif step ~= ENQUEUE and step ~= TRY then
    useReserve() -- A full server refuses only new claims.
  elseif not voting and byte(ARGV[6 + 2 * i]) == 48 then
    local n = #wanted + 1
    wanted[n], rivals[2 * n - 1], rivals[2 * n] = i, key, waitersOf(key)
  end
end

-- Who awaits the names that were freed: claims in a queue, or RLocks on a channel.
local queued, listeners = false, nil
if #freed > 0 then
  queued = call('EXISTS', unpack(queues)) > 0
  local counts = try('PUBSUB', cluster and 'SHARDNUMSUB' or 'NUMSUB', unpack(channels))
  for i = 1, #freed do
    if (counts[2 * i] or 0) > 0 or traits == 'cluster native' then -- A node cannot count another's subscribers.
      listeners = listeners or {}
      listeners[freed[i]] = true
    end
  end
end

if #wanted > 0 and not listeners and call('EXISTS', unpack(rivals)) == 0 then
  look()
  if not paused() then
    local token, taken = nextToken(), {}
    local prefix = digits(token) .. ' 0 '
    for n = 1, #wanted do
      local i = wanted[n]
      local key = KEYS[1 + i]
      if not taken[key] then
        call('HSET', key, ARGV[5 + 2 * i], prefix .. ARGV[6 + 2 * i])
        call('PEXPIRE', key, lease)
        taken[key], answers[i], open = true, token, open - 1
      end
    end
  end
end

-- Whether another claim holds a name exclusively. It lives as long as its key, so this takes neither the clock nor the
-- queue. A claim for a permit is left out, since its count must be checked against the waiters'.
local function isShutOut(key, id, body)
  local found = byte(body) <= 48 and try('HRANDFIELD', key, '1', 'WITHVALUES')
  return found and found[2] and found[1] ~= id and find(found[2], '^%d+ 0 0 ')
end

for i = 1, open > 0 and #steps or 0 do
  if not answers[i] and byte(steps, i) == TRY and isShutOut(KEYS[1 + i], ARGV[5 + 2 * i], ARGV[6 + 2 * i]) then
    answers[i], open = GONE, open - 1
    if open == 0 then useReserve() end -- A replica's copy confirms no rival.
  end
end

if open == 0 and not queued and not listeners then return finish() end
