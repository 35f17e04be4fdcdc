/* NAME.exe runs the command in NAME.exe.txt, with its own arguments after that. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

int main(void) {
  static char path[MAX_PATH + 4], command[32768];
  GetModuleFileNameA(NULL, path, MAX_PATH);
  FILE* file = fopen(strcat(path, ".txt"), "r");
  if (!file || !fgets(command, sizeof command, file)) return 127;

  const char* own = GetCommandLineA();
  const char* arguments = *own == '"' ? strchr(own + 1, '"') + 1 : own + strcspn(own, " ");
  strcat(command, arguments);

  STARTUPINFOA startup = {sizeof startup};
  PROCESS_INFORMATION child;
  DWORD code;
  if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) return 127;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &code);
  return code;
}
