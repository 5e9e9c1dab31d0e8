# Runs one server for a JVM, and ends it when standard input closes, as it does however the JVM dies.
# Arguments: the server's directory, the signal that ends it, then its command.
# Prints the server's process id. Each input line "SIGNAL PID..." is sent and acknowledged; "LEAVE" keeps the directory.
directory=$1 last_signal=$2
shift 2
rm -f "$directory/ended"
(
  "$@" </dev/null >>"$directory/server.log" 2>&1 &
  trap '' HUP TERM
  echo $! >"$directory/pid"
  echo $!
  wait $!
  : >"$directory/ended"
) &
trap '' HUP INT TERM PIPE

signalled=
while read -r signal pids; do
  [ "$signal" = LEAVE ] && wait && exit
  kill -s "$signal" $pids
  [ "$signal" = STOP ] && signalled="$signalled $pids" || signalled=
  echo sent
done

if [ ! -e "$directory/ended" ]; then
  until [ -s "$directory/pid" ]; do sleep 1; done
  kill -s "$last_signal" "$(cat "$directory/pid")"
  [ -z "$signalled" ] || kill -s CONT $signalled
fi
wait
rm -rf "$directory"
