// error: league: log_sum_exp keeps a view, which would outlive a temporary tensor
#include <league/attention.hpp>

const league::tensor<float, 3> make_statistics();

void ask_for_statistics(league::attention_options& options) { options.log_sum_exp = make_statistics(); }
