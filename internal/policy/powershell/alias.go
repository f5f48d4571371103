package powershell

import "strings"

// aliases holds those of PowerShell 7 and of Windows PowerShell, for the cmdlets that matter to a rule.
const aliases = " ?=Where-Object where=Where-Object %=ForEach-Object foreach=ForEach-Object select=Select-Object " +
	"sort=Sort-Object group=Group-Object measure=Measure-Object compare=Compare-Object diff=Compare-Object " +
	"tee=Tee-Object gu=Get-Unique gm=Get-Member fl=Format-List ft=Format-Table fw=Format-Wide fhx=Format-Hex " +
	"oh=Out-Host echo=Write-Output write=Write-Output " +
	"cd=Set-Location chdir=Set-Location sl=Set-Location pushd=Push-Location popd=Pop-Location " +
	"pwd=Get-Location gl=Get-Location rvpa=Resolve-Path cvpa=Convert-Path " +
	"dir=Get-ChildItem ls=Get-ChildItem gci=Get-ChildItem gi=Get-Item ii=Invoke-Item " +
	"cat=Get-Content gc=Get-Content type=Get-Content sls=Select-String " +
	"sc=Set-Content ac=Add-Content clc=Clear-Content si=Set-Item cli=Clear-Item ni=New-Item md=mkdir " +
	"copy=Copy-Item cp=Copy-Item cpi=Copy-Item move=Move-Item mv=Move-Item mi=Move-Item " +
	"ren=Rename-Item rni=Rename-Item " +
	"del=Remove-Item erase=Remove-Item rd=Remove-Item ri=Remove-Item rm=Remove-Item rmdir=Remove-Item " +
	"gp=Get-ItemProperty sp=Set-ItemProperty rp=Remove-ItemProperty clp=Clear-ItemProperty " +
	"ipcsv=Import-Csv epcsv=Export-Csv " +
	"iwr=Invoke-WebRequest curl=Invoke-WebRequest wget=Invoke-WebRequest irm=Invoke-RestMethod " +
	"iex=Invoke-Expression icm=Invoke-Command ihy=Invoke-History r=Invoke-History ipmo=Import-Module " +
	"start=Start-Process saps=Start-Process sajb=Start-Job gcm=Get-Command " +
	"ps=Get-Process gps=Get-Process kill=Stop-Process spps=Stop-Process gsv=Get-Service spsv=Stop-Service " +
	"set=Set-Variable sv=Set-Variable nv=New-Variable clv=Clear-Variable rv=Remove-Variable gv=Get-Variable " +
	"sal=Set-Alias nal=New-Alias ipal=Import-Alias ndr=New-PSDrive " +
	"gwmi=Get-WmiObject rwmi=Remove-WmiObject gcim=Get-CimInstance rcim=Remove-CimInstance "

// alsoPrograms holds the aliases that on some systems, or in some versions, are programs instead.
const alsoPrograms = "cat cp curl diff kill ls mkdir mv ps rm rmdir sc sort tee wget"

// cmdletOf returns the cmdlet that a name in lower case is an alias of, or else the name.
func cmdletOf(name string) string {
	if strings.ContainsAny(name, " =") {
		return name
	}
	_, rest, ok := strings.Cut(aliases, " "+name+"=")
	if !ok {
		return name
	}
	cmdlet, _, _ := strings.Cut(rest, " ")
	return cmdlet
}
