-- Reads the record KEYS[2] as {value, ms left}, or {} if it is absent. Given ARGV[3] to [5], it compares and sets
-- instead: the value expected, the new one, and a life in ms or 0. A value follows '=', and '' stands for none.
look()
local key = KEYS[2]
local value = call('GET', key)
if not ARGV[3] then return value and {value, call('PTTL', key)} or {} end
if ARGV[3] ~= (value and '=' .. value or '') then return {0} end
if ARGV[4] == '' then
  call('DEL', key)
elseif ARGV[5] == '0' then
  call('SET', key, string.sub(ARGV[4], 2))
else
  call('SET', key, string.sub(ARGV[4], 2), 'PX', ARGV[5])
end
return {1}
