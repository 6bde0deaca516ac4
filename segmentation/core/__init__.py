"""What every layer uses: notices, lazy results, progress, stored documents, weighted statistics."""
