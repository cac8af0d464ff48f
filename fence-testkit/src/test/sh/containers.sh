# shellcheck shell=bash disable=SC2154
# What the scripts for the tests' Docker engine and Kubernetes cluster share. Each sets $state to its folder.

start_time() { awk '$3 != "Z" {print $22}' "/proc/$1/stat" 2>/dev/null; }

# Prints the id of the process that holds the namespaces. Its start time tells a reused id apart.
holder() {
  local pid since
  [ -f "$state/holder" ] && read -r pid since <"$state/holder" &&
    [ -n "$since" ] && [ "$(start_time "$pid")" = "$since" ] && echo "$pid"
}

# Fills the folder $1 with busybox and the other arguments: files and folders at their own paths, with
# what their links lead to and the libraries that they load.
fill_root() {
  local root=$1 name
  shift
  mkdir -p "$root"/{usr/{bin,sbin,lib,lib64},etc,root,tmp}
  chmod 1777 "$root/tmp"
  for name in bin sbin lib lib64; do ln -s "usr/$name" "$root/$name"; done
  if [ $# -gt 0 ]; then
    local files
    files=$(find -L "$@" -type f 2>/dev/null || true)
    { grep -E '/s?bin/|/git-core/|\.so' <<<"$files" | xargs -d '\n' ldd 2>/dev/null || true; } |
      awk '/^\t/ {for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i}' |
      sort -u - <(echo "$files") | tar -ch --hard-dereference -T - 2>/dev/null |
      tar -x --keep-directory-symlink -C "$root"
  fi
  cp /bin/busybox "$root/usr/bin"
  for name in $(busybox --list); do
    [ -e "$root/usr/bin/$name" ] || ln -s busybox "$root/usr/bin/$name"
  done
}

home_of() { dirname "$(dirname "$(realpath "$(command -v "$1")")")"; }

# What the contract runs. It grants the JDK and Maven, whose links lead to these settings and jars.
contract_tools() {
  local name java_home maven_home
  for name in sh bash env cat chmod cp ln mkdir mktemp mv rm touch grep git git-{upload,receive}-pack curl python3; do
    echo "/usr/bin/$name"
  done
  for name in git curl bash node; do command -v "$name" || true; done
  printf '%s\n' /usr/lib/git-core/git{,-remote-http,-remote-https,-submodule,-sh-setup,-sh-i18n} /usr/share/git-core /usr/lib/locale/C.utf8
  find "$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
    -mindepth 1 -maxdepth 1 ! -name test ! -name 'config-*'
  java_home=$(realpath "${JAVA_HOME:-$(home_of java)}")
  maven_home=$(home_of mvn)
  find "$java_home" "$maven_home" -type l -printf '%h\t%l\n' | while IFS=$'\t' read -r from to; do
    (cd "$from" && realpath -sm -- "$to")
  done | grep -v -e "^$java_home" -e "^$maven_home" -e /doc/ -e /src.zip || true
  ldd "$java_home"/lib/{server/libjvm,libzip,libnet,libinstrument}.so 2>/dev/null |
    awk '$3 ~ /^\// {print $3}' | grep -v "^$java_home"
}
