"""Node: npm, pnpm, Yarn and Bun."""
