/**
 * V8 compiles each function of just-bash when it is first called, which would delay a REPL's first calls by some tens of
 * milliseconds. So an isolate that has nothing else to do runs this typical cell, and forgets it.
 */
export const SAMPLE_CELL = `items=("a b" c d); total=0; notes=()
label() { local text="$1"; printf '%s\\n' "\${text:0:3}" | tr a-z A-Z; }
for item in "\${items[@]:0:3}"; do
  note=$(label "Note: $item $SECONDS") || continue
  total=$((total + 1)); notes+=("$note")
  if [[ $item == a* && -n $note ]]; then echo "$total: $note" >> notes; fi
done
printf '%s\\n' "\${items[@]}" | sort | grep -v d | while read -r line; do echo "$line"; done > lines
for ((i = 0; i < 2; i++)); do case $i in 0) cat lines <<< "$i" ;; esac; done
`;
