-- RedLock's own steps. Every server orders a name's claims by the same places, so the oldest can collect every vote.
-- A step can arrive late, over a connection that its client gave up on, and must not undo what a later one was told. So
-- a claim's steps are numbered, a vote has the number of its last offer after its details, and stamps rise.
local attempt

if voting then
  local check, enqueue, renew, update = step.C, step.E, step.N, step.U

  -- A holder's stamp, the number of its last offer, and its value without that.
  local function vote(key, id)
    local rest, stamp, offered = string.match(call('HGET', key, id) or '', '^((%d+) %d+ %S+ %S*) ?(%d*)$')
    return tonumber(stamp), tonumber(offered) or 0, rest
  end

  function step.E(key, id, body, place)
    return enqueue(key, id, body .. ' ' .. attempt, place)
  end

  function step.C(key, id)
    local answer = check(key, id)
    if answer > 0 then
      local _, offered, rest = vote(key, id)
      if offered < attempt then call('HSET', key, id, rest .. ' ' .. attempt) end
    end
    return answer
  end

  -- Stamps a vote with the token that a majority chose, which makes it a grant.
  function step.S(key, id, body, token)
    if paused() then return paused() end
    local _, offered = vote(key, id)
    if offered > attempt then return GONE end
    local stamp, holds = extend(key, id)
    if not holds then return GONE end
    if stamp >= token then return stamp end
    hold(key, id, token, renewed, tonumber(string.match(body, '^%S+')), body)
    return token
  end

  -- Yields a vote that did not make a majority. It comes straight back unless an older claim waits.
  function step.Y(key, id, stampAndBody, place)
    local lastStamp, body = string.match(stampAndBody, '^(%d+) (.*)')
    local stamp, offered = vote(key, id)
    if stamp and stamp <= tonumber(lastStamp) and offered < attempt then
      call('HDEL', key, id)
      wait(key, id, renewed, body, place)
    end
    return step.C(key, id)
  end

  -- A copy that still has a failed stamp is about to count for the grant, so it takes the grant's token. That puts it
  -- out of reach of the failed stamp's yield.
  local function confirm(key, id, stamp, token)
    if stamp <= 0 or stamp >= token then return stamp end
    call('HSET', key, id, digits(token) .. string.match(call('HGET', key, id), ' .*'))
    return token
  end

  function step.N(key, id, _, token)
    return confirm(key, id, renew(key, id), token)
  end

  function step.U(key, id, body, token)
    return confirm(key, id, update(key, id, body), token)
  end

  -- Puts back a grant that a majority still has. It displaces votes, and never another grant.
  function step.P(key, id, body, token)
    local mode = tonumber(string.match(body, '^%S+'))
    local held, highest = holder(key, true)
    if held and not (held == SHARED and mode == SHARED) then
      if highest ~= 0 then return GONE end
      call('DEL', key)
    end
    leave(key, id)
    hold(key, id, token, renewed, mode, body)
    return token
  end
end

