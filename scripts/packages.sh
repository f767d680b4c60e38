# shellcheck shell=bash
# Installing Debian and Ubuntu packages; sourced by the other scripts.

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Prints those of the named packages that this distribution has.
available() {
    local package
    for package in "$@"; do
        [[ ! $(apt-cache show "$package" 2>/dev/null) ]] || echo "$package"
    done
}

# Installs those of the named packages that are missing, and says which. On other systems it does
# nothing, and CMake names what it cannot find.
install_missing() {
    local package missing=() as_root=()
    has_apt || return 0
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0

    echo "Installing missing packages: ${missing[*]}" >&2
    [[ $EUID -eq 0 ]] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
