"""Register a dwell through the service, then queue it: python client.py dwell.npz [URL]"""

import sys

import coastlock

dwell, *url = sys.argv[1:]

with coastlock.Client(*url) as client:
    answer = client.register(dwell)
    print("cells:", answer["labels"].shape, "model:", answer["model_version"])

    fix = answer["registration"]
    print(f"fix {fix['status']}: {fix['reason']}")
    if fix["status"] != "refused":
        print(f"{fix['east_offset_km']:+.1f} km east, {fix['north_offset_km']:+.1f} km north")

    scan = client.wait(client.submit(dwell, dwell))
    print(f"scan {scan['status']}: {len(scan['results'])} dwells")
