-- One name's claims. The lock key is a hash of its holders, as an RLock is; they all have one mode. Those who wait are
-- in a second hash, and a sorted set orders them. A claim is '<token> <expiry> <mode> <details>' in either hash. An
-- exclusive holder's expiry is 0, for the key's own.
local root = string.sub(state, 1, -6)
local EXCLUSIVE, SHARED, RLOCK = 0, -1, -2
local RLOCK_TURN = '#rlock'

local function waitersOf(key)
  return root .. 'waiters:' .. key
end

local function queueOf(key)
  return root .. 'queue:' .. key
end

-- Returns the token, the expiry, the mode, and '<mode> <details>'; or nothing, if Holdfast did not write the value.
local function parse(value)
  local token, expiry, body, mode = string.match(value or '', '^(%d+) (%d+) ((%-?%d+) .*)')
  if token then return tonumber(token), tonumber(expiry), tonumber(mode), body end
end
