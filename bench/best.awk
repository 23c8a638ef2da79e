# Writes a tuning file: for each entry, the candidate whose workload took the least time.
#
#   awk -v arch=sm_90a -v card=NAME -v tiny=false -f best.awk candidates.txt BENCHMARK_N.tsv...
#
# The files after the first hold a benchmark's records: N is 0 with the defaults, and else the number of the candidates.
# A workload has a time only if its result was right.

BEGIN {
  least_gain = 0.02  # each N is timed in a process of its own, so a smaller one may be the clock's drift
  unit["ns"] = 1e-9; unit["us"] = 1e-6; unit["ms"] = 1e-3
}

FNR == NR {
  if (/^[a-z]/ && split($0, column, / *\| */) && arch ~ column[2]) {
    entry[++entries] = column[1]
    benchmark[entries] = column[3]
    workload[entries] = "^" column[4] " " (tiny == "true" ? "" : column[5])
    value[entries, 1] = column[6]
    value[entries, 2] = column[7]
  }
  next
}

split($0, field, "\t") && field[1] == "call" && match(FILENAME, /[a-z_]+_[0-9]\.tsv$/) {
  number = substr(FILENAME, RSTART + RLENGTH - 5, 1)
  split(field[3], time, " ")
  for (e = 1; e <= entries; e++) {
    if (benchmark[e] == substr(FILENAME, RSTART, RLENGTH - 6) && field[2] ~ workload[e])
      seconds[e, number] = time[1] * unit[time[2]]
  }
}

END {
  print "league-tuning 1\narchitecture = " arch (card == "" ? "" : "  # " card)
  for (e = 1; e <= entries; e++) {
    best = 0
    note = (e, 0) in seconds ? "times over the default's:" : "not timed"
    for (n = 1; n <= 2 && (e, 0) in seconds; n++) {
      if (!((e, n) in seconds)) {
        note = note (n > 1 ? "," : "") " none for " value[e, n]
        continue
      }
      note = note (n > 1 ? "," : "") sprintf(" %.2f for %s", seconds[e, n] / seconds[e, 0], value[e, n])
      if (seconds[e, n] < seconds[e, 0] * (1 - least_gain) && seconds[e, n] < seconds[e, best]) best = n
    }
    printf "%-45s  # %s\n", entry[e] " = " (best ? value[e, best] : "default"), note
  }
}
