int Hidden();
