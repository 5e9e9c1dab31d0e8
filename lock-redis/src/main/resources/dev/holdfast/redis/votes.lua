-- RedLock's own steps. Every server orders a name's claims by the same places, so the oldest can collect every vote.

-- Stamps a vote with the token that a majority chose, which makes it a grant.
function step.S(key, id, body, token)
  if inGrace() then return IN_GRACE end
  local _, holds = extend(key, id)
  if not holds then return GONE end
  hold(key, id, token, renewed, tonumber(string.match(body, '^%S+')), body)
  return token
end

-- Yields a vote that did not make a majority. It comes straight back unless an older claim waits.
function step.Y(key, id, body, place)
  if call('HDEL', key, id) == 1 then wait(key, id, renewed, body, place) end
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
