/** The commands and keywords of the shell itself. A tool of such a name is called as `tools NAME`. */
export const BUILTINS: ReadonlySet<string> = new Set(
  `. : [ [[ ]] { } ! alias break builtin case cd command compgen complete compopt continue declare dirs do done echo elif
  else esac eval exec exit export false fi for function getopts hash help if in jobs let local mapfile popd printf
  pushd pwd read readarray readonly return select set shift shopt source test then time tools true type typeset unalias
  unset until wait while`.split(/\s+/),
);
