extends: by_hand.yaml
base: {system_prompt: 3K, system_tools: 14K, memory_files: 4K}
policy: {preset: my_agent.yaml}
