"""What every capability works with: the context, notes, receipts and the shape of a job."""
