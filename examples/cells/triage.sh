ids=($(listTickets open | jq '.[]'))
urgent=()
for id in "${ids[@]}"; do
  text=$(getTicket "$id" | jq -r .text)
  verdict=$(llm "Urgent? $text")
  if [[ $verdict == yes ]]; then urgent+=("$text"); fi
done
summary=$(printf '%s\n' "Summarize:" "${urgent[@]}" | llm)
echo "${#urgent[@]} of ${#ids[@]} tickets are urgent."
postMessage --channel "#on-call" --text "$summary" >/dev/null
echo "$summary"
