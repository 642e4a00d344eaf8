command = "df -h"
