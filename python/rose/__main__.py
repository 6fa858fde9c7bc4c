from rose._cli.main import main

raise SystemExit(main())
