-- Asks whether a Cluster's slot was ever used, and writes nothing. Returns for how many ms its node would have kept a
-- trace of that, or 0 if there is one; then the node's time in ms, and its mark.
if call('EXISTS', state) == 1 then return {0} end
observe()
local _, mark = marks()
return {now - began(), now, mark}
