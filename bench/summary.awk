# Turns gpu-report's records into Markdown. A record is a line of fields with tabs between them:
#
#   note NAME TEXT                               a line of a benchmark's heading
#   step NAME VERDICT SECONDS WHY
#   failed WORKLOAD WHY;  right WORKLOAD CONTENDERS
#   call WORKLOAD TIME RATE SHARE RATIO PEERS;  kernels WORKLOAD TIME LAUNCHES PEERS
#   tuned ROW;  profiled KERNEL METRIC UNIT-AND-VALUE

function row(cells) { gsub(/\|/, "\\|", cells); gsub(/\t/, " | ", cells); return "| " cells " |\n" }

function or_dash(text) { return text == "" ? "-" : text }

function table(title, heads, rows,    rule) {
  if (rows == "") return
  rule = heads
  gsub(/[^\t]+/, "---", rule)
  printf "\n## %s\n\n%s%s%s", title, row(heads), row(rule), rows
}

$1 == "failed" { failures = failures row($2 (FILENAME ~ /hopper_off/ ? ", Hopper off" : "") "\t" $3) }
FILENAME ~ /hopper_off\.tsv$/ {
  if ($1 == "call") hopper_off = hopper_off row($2 "\t" $3 "\t" $4 "\t" or_dash(call_time[$2]))
  next
}
$1 == "note" && !noted[$2]++ { notes = notes row($2 "\t" $3) }
$1 == "step" {
  steps[$3]++
  if ($3 == "failed") failures = failures row($2 "\t" $5 "; see " $2 ".txt")
  if ($2 ~ /^league_(test|soak)/) { checks++; checks_passed += $3 == "passed" }
}
$1 == "right" { checked = checked row($2 "\t" $3) }
$1 == "call" { order[++calls] = $2; call_time[$2] = $3; call_rest[$2] = $4 "\t" $5 "\t" $6 "\t" or_dash($7) }
$1 == "kernels" { kernel_time[$2] = $3; launches[$2] = $4; peer_kernels[$2] = $5 }
$1 == "tuned" { tuned = tuned row("`" $2 "`") }
$1 == "profiled" {
  words = split($4, word, / +/)
  profiled = profiled row($2 "\t" $3 "\t" word[words] (words > 1 ? " " word[1] : ""))
}

END {
  print "# league on a GPU\n"
  printf "%s Steps: %d passed, %d failed, %d skipped. Test programs: %d of %d passed.\n",
         failures == "" ? "No step failed." : "**There are failures.**", steps["passed"], steps["failed"], steps["skipped"],
         checks_passed, checks
  table("Failures", "What\tWhy", failures)
  table("Machine and peers", "Item\tFound", notes)
  for (i = 1; i <= calls; i++) {
    name = order[i]
    figures = figures row(name "\t" call_time[name] "\t" or_dash(kernel_time[name]) "\t" or_dash(launches[name]) "\t" \
                          call_rest[name] "\t" or_dash(peer_kernels[name]))
  }
  table("Figures", "Workload\tCall\tKernels\tLaunches\tRate of the call\tOf limit\tTimes the best peer\t" \
        "Peers' rates\tPeers' kernels", figures)
  table("Checked, and not timed", "Workload\tRight", checked)
  table("Without Hopper's kernels", "Workload\tCall\tRate of the call\tCall with them", hopper_off)
  table("Best tuning", "Row", tuned)
  table("Profile", "Kernel\tMetric\tValue", profiled)
}
