#!/bin/sh
serve ${host} ${port}
