# Sourced as nvm's own script is, so that `nvm use` changes the path of the shell that calls it.
nvm() {
    case ${1:-} in
    install | i | use)
        shift
        NVM_BIN=$(@MACHINE@/fallback/nvm folder "$@") || return
        export NVM_BIN PATH="@MACHINE@/bin:@MACHINE@/npm/bin:$NVM_BIN:$PATH"
        echo "Now using node $(node --version)" ;;
    *) @MACHINE@/fallback/nvm "$@" ;;
    esac
}
