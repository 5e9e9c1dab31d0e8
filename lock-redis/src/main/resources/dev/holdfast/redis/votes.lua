-- RedLock's own steps. Every server orders a name's claims by the same places, so the oldest can collect every vote.
-- A step can arrive late, over a connection that its client gave up on. So a claim's stamps rise, and no step undoes a
-- stamp that was sent after it.

-- Stamps a vote with the token that a majority chose, which makes it a grant.
function step.S(key, id, body, token)
  if inGrace() then return IN_GRACE end
  local stamp, holds = extend(key, id)
  if not holds then return GONE end
  if stamp >= token then return stamp end
  hold(key, id, token, renewed, tonumber(string.match(body, '^%S+')), body)
  return token
end

-- Yields a vote that did not make a majority. It comes straight back unless an older claim waits.
function step.Y(key, id, stampAndBody, place)
  local lastStamp, body = string.match(stampAndBody, '^(%d+) (.*)')
  local stamp = parse(call('HGET', key, id))
  if stamp and stamp <= tonumber(lastStamp) then
    call('HDEL', key, id)
    wait(key, id, renewed, body, place)
  end
  return step.C(key, id)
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
