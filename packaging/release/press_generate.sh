# Opens the studio, presses Generate, waits for a new picture and quits. It runs under Xvfb, where a
# Wayland compositor is one more window, and so takes the same key presses.
#
#   press_generate.sh FOLDER NAME x11|wayland
count_pictures() { find Pictures -name '*.png' -not -path '*/inputs/*' 2>/dev/null | wc -l; }
XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR
before=$(count_pictures)

if [ "$3" = wayland ]; then
  mkdir -p /tmp/.X11-unix
  weston --backend=x11-backend.so --use-pixman --xwayland --socket=trial --width=1500 --height=900 \
    --idle-time=0 --log="$2-weston.log" 2>/dev/null &
  compositor=$!
  timeout 60 sh -c 'until grep -qs weston-desktop-shell "$0"; do sleep 1; done' "$2-weston.log"
  window=$(sed -n 's/.*window id //p' "$2-weston.log")
  xwayland=$(sed -n 's/.*listening on display //p' "$2-weston.log")
  DISPLAY=$xwayland WAYLAND_DISPLAY=trial XDG_SESSION_TYPE=wayland "$1/overpaint-studio" 2>"$2.log" &
  studio=$!
else
  "$1/overpaint-studio" 2>"$2.log" &
  studio=$!
  window=$(timeout 60 xdotool search --sync --onlyvisible --name 'Overpaint$')
fi

for _ in $(seq 30); do
  sleep 2
  [ "$(count_pictures)" = "$before" ] || break
  # A click on the canvas gives the studio the keyboard. Weston's pointer starts in the corner.
  xdotool windowfocus "$window" mousemove 0 0 sleep 0.2 mousemove 740 440 sleep 0.2 click 1 key ctrl+Return
  sleep 2
done
[ "$(count_pictures)" -gt "$before" ]
xwd -root -out "$2.xwd"
if grep -q libxdg-shell "/proc/$studio/maps"; then
  echo "on Wayland"
elif [ "$3" = wayland ]; then
  echo "on XWayland"
else
  echo "on X11"
fi >"$2.platform"

xdotool key Escape ctrl+q
wait $studio
[ -z "${compositor:-}" ] || kill "$compositor"
