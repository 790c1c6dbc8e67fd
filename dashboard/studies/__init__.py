"""Expert-agreement studies: choosing cases, keeping answers, statistics and exports."""
