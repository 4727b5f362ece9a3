// The entries of a padded tensor, grouped by site: by every coordinate but the
// channel. For a matrix product a site is a row.

#ifndef RELAYOUT_LIB_SPARSE_SITES_H
#define RELAYOUT_LIB_SPARSE_SITES_H

#include "PaddedView.h"

namespace mlir::relayout::sparse {

/// The sites that have entries, each with a run of positions in `values`.
struct Sites {
  /// A row a site: its padded coordinates, with the start of its run in the
  /// channel's place, and then the end of its run.
  Value table;
  Value count;
  unsigned channelDim;
  Value values;
  /// The channel at each position. Null if every site has the same
  /// `numChannels` consecutive ones.
  Value channels;
  Value numChannels;
  /// What is added to a channel from `channels`, or to a place within the run.
  Value channelShift;

  Values getRow(Emitter &e, Value site) const;
  Value getBegin(Emitter &e, Value site) const {
    return getRow(e, site)[channelDim];
  }
  Value getEnd(Emitter &e, Value site) const { return getRow(e, site).back(); }
};

/// Whether the entries of `kind` come as sites with all of their channels.
bool hasDenseSites(const PaddedView &view, Entries kind, unsigned channelDim);

/// Lists the sites for the duration of `body`. Entries are used where they lie
/// if the channel is the last level, and are sorted by site otherwise.
void withSites(Emitter &e, PaddedView &view, Entries kind, unsigned channelDim,
               function_ref<void(const Sites &)> body);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_SITES_H
